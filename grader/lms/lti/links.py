"""The answer to an LMS that has asked for exercises: a link and a gradebook column for each."""

import secrets
from collections.abc import Sequence
from typing import Any, NamedTuple

from grader.lms.lti.keys import OwnKey
from grader.lms.lti.launch import CLAIM, LINK_CLAIM, Picking
from grader.lms.lti.values import LmsCourse
from grader.scores.result import Points


class Link(NamedTuple):
    exercise: str
    title: str
    column: str  # its title
    most: Points


def signed_links(
    links: Sequence[Link], launch_url: str, course: LmsCourse, picking: Picking, key: OwnKey
) -> str:
    claims = {
        "iss": course.client_id,
        "aud": course.issuer,
        "nonce": secrets.token_hex(16),
        f"{CLAIM}message_type": "LtiDeepLinkingResponse",
        f"{CLAIM}version": "1.3.0",
        f"{CLAIM}deployment_id": course.deployment,
        f"{LINK_CLAIM}content_items": [_item(link, launch_url) for link in links],
    }
    return key.sign(claims | ({} if picking.data is None else {f"{LINK_CLAIM}data": picking.data}))


def _item(link: Link, launch_url: str) -> dict[str, Any]:
    """It has no due date, so that the LMS does not deduct for lateness too."""
    item: dict[str, Any] = {"type": "ltiResourceLink", "title": link.title, "url": launch_url}
    item |= {"custom": {"exercise": link.exercise}, "window": {"targetName": "_blank"}}
    column = {"label": link.column, "scoreMaximum": link.most, "resourceId": link.exercise}
    return item | ({"lineItem": column} if link.most else {})

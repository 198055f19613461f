"""A launch: asking the LMS who has clicked, and checking and reading its signed answer."""

from collections.abc import Mapping
from typing import Any

import httpx
import jwt
import msgspec
from msgspec import Struct, field

from grader.base.errors import UserError
from grader.course.settings import Registration
from grader.lms.lti.keys import keys_at
from grader.lms.lti.values import LmsCourse, LmsUser, least_role
from grader.text import one_line, printable, shorten

CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
LINK_CLAIM = "https://purl.imsglobal.org/spec/lti-dl/claim/"
AGAIN = "Go back to your course, reload its page, and click the link again."
TELL = "Tell your instructor, who can look under Settings, LMS."
_LEEWAY_SECONDS = 60  # between our clock and the LMS's


class Refusal(UserError):
    """A launch signs nobody in. The message says what to do."""

    def __init__(self, heading: str, text: str) -> None:
        super().__init__(text)
        self.heading = heading


class Picking(Struct, frozen=True):
    """The LMS's request that an instructor pick exercises, which LTI calls deep linking."""

    return_url: str = field(name="deep_link_return_url")
    takes_many: bool | None = field(name="accept_multiple", default=False)
    data: Any = None  # to be sent back as it is


class Launch(Struct, frozen=True):
    course: LmsCourse
    user: LmsUser
    exercise: str  # empty for a link to the whole site
    column: str  # the address of this link's column in the gradebook, if it has one
    picking: Picking | None


class _Context(Struct):
    id: str | int = ""
    title: str | None = None


class _Gradebook(Struct):
    scope: tuple[str, ...] = ()
    lineitems: str | None = None
    lineitem: str | None = None


class _Members(Struct):
    context_memberships_url: str | None = None


class Named(Struct, kw_only=True):
    """What a launch and the class list both say of a person."""

    name: str | None = None
    given_name: str | None = None
    family_name: str | None = None
    email: str | None = None

    def user(self, subject: str | int, roles: list[str], id: object, username: object) -> LmsUser:
        name = tidy(self.name) or tidy(f"{tidy(self.given_name)} {tidy(self.family_name)}")
        return LmsUser(
            str(subject), least_role(roles), name, *map(tidy, (self.email, id, username))
        )


class _Claims(Named, kw_only=True):
    sub: str | int = ""
    kind: str = field(name=f"{CLAIM}message_type")
    version: str = field(name=f"{CLAIM}version")
    deployment: str | int = field(name=f"{CLAIM}deployment_id")
    roles: list[str] = field(name=f"{CLAIM}roles")
    context: _Context | None = field(name=f"{CLAIM}context", default=None)
    # PHP writes an empty object as a list.
    custom: Any = field(name=f"{CLAIM}custom", default=None)
    lis: Any = field(name=f"{CLAIM}lis", default=None)
    ext: Any = field(name=f"{CLAIM}ext", default=None)
    picking: Picking | None = field(name=f"{LINK_CLAIM}deep_linking_settings", default=None)
    gradebook: _Gradebook | None = field(
        name="https://purl.imsglobal.org/spec/lti-ags/claim/endpoint", default=None
    )
    members: _Members | None = field(
        name="https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice", default=None
    )


def tidy(value: object) -> str:
    """Canvas leaves a variable that it has no value for as it is, such as $Person.sourcedId."""
    text = one_line(printable(str(value))).strip() if isinstance(value, str | int) else ""
    return "" if text.startswith("$") else shorten(text, 200)


def login_address(
    registration: Registration, hints: Mapping[str, str], launch_url: str, state: str, nonce: str
) -> str:
    """Where the browser is sent, so that the LMS says who is there."""
    query = {name: hints[name] for name in ("login_hint", "lti_message_hint") if name in hints}
    query |= {"scope": "openid", "response_type": "id_token", "response_mode": "form_post"}
    query |= {"prompt": "none", "client_id": registration.client_id, "redirect_uri": launch_url}
    query |= {"state": state, "nonce": nonce}
    return str(httpx.URL(registration.login_url).copy_merge_params(query))


def read_launch(token: str, registration: Registration, nonce: str) -> Launch:
    """Raises `Refusal`, or `LmsError` without the LMS's keys.

    It is left to the caller to check the deployment and the course, and that it is no replay.
    """
    found = _verified(token, registration)
    if found.get("nonce") != nonce:
        raise Refusal("This launch was begun elsewhere", AGAIN)
    try:
        claims = msgspec.convert(found, _Claims, strict=False)
    except msgspec.ValidationError as error:
        raise _not_understood(str(error)) from error
    is_picking = claims.kind == "LtiDeepLinkingRequest" and claims.picking is not None
    if not (
        claims.version.startswith("1.3") and (is_picking or claims.kind == "LtiResourceLinkRequest")
    ):
        raise _not_understood(f"{tidy(claims.kind)} of version {tidy(claims.version)}")
    if claims.sub == "" or not claims.context or claims.context.id == "":
        text = "Sign in to the LMS as yourself, and click a link inside the course."
        raise Refusal("The LMS named no person, or no course", text)
    gradebook, members = claims.gradebook or _Gradebook(), claims.members or _Members()
    course = LmsCourse(
        *(*registration.key, str(claims.deployment), str(claims.context.id)),
        title=tidy(claims.context.title),
        members_url=members.context_memberships_url or "",
        columns_url=gradebook.lineitems or "",
        scopes=tuple(sorted(gradebook.scope)),
    )
    ids = _part(claims.lis, "person_sourcedid"), _part(claims.ext, "user_username")
    return Launch(
        course,
        claims.user(claims.sub, claims.roles, *ids),
        _part(claims.custom, "exercise"),
        gradebook.lineitem or "",
        claims.picking if is_picking else None,
    )


def _verified(token: str, registration: Registration) -> dict[str, Any]:
    try:
        if not (token.isascii() and keys_at(registration.keys_url).signed(token)):
            raise Refusal("The LMS's signature is wrong", f"{AGAIN} If that does not help: {TELL}")
        checks: Any = dict.fromkeys(("verify_exp", "verify_iat", "verify_nbf"), True)
        checks |= {"verify_iss": True, "verify_aud": True, "require": ["exp", "iat"]}
        claims = jwt.decode(
            token,
            options=checks | {"verify_signature": False},  # that was checked above
            issuer=[registration.issuer],
            audience=registration.client_id,
            leeway=_LEEWAY_SECONDS,
        )
        has_others = isinstance(claims["aud"], list) and len(claims["aud"]) > 1
        if (
            claims.get("azp", None if has_others else registration.client_id)
            != registration.client_id
        ):
            raise jwt.InvalidAudienceError
    except (jwt.ExpiredSignatureError, jwt.ImmatureSignatureError) as error:
        clocks = "If that does not help, the clock of this site or of the LMS is wrong."
        raise Refusal("This launch has expired", f"{AGAIN} {clocks}") from error
    except jwt.InvalidIssuerError as error:
        raise Refusal("This launch is from another LMS", f"Its issuer is wrong. {TELL}") from error
    except jwt.InvalidAudienceError as error:
        raise Refusal(
            "This launch is for another tool", f"Its client id is wrong. {TELL}"
        ) from error
    except jwt.PyJWTError as error:
        raise _not_understood(str(error)) from error
    return claims


def _part(claim: object, name: str) -> str:
    return tidy(claim.get(name)) if isinstance(claim, dict) else ""


def _not_understood(why: str) -> Refusal:
    text = f"It is no launch of LTI 1.3 ({shorten(one_line(why), 200)}). {TELL}"
    return Refusal("The site did not understand the LMS", text)

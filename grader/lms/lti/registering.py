"""Describing the site to an LMS, and registering it there by itself (dynamic registration)."""

from typing import Any, NamedTuple
from urllib.parse import urlsplit

from msgspec import Struct, field

from grader.base.addresses import is_local, is_secure
from grader.course.settings import Registration
from grader.lms.lti.calling import LmsError, call
from grader.lms.lti.services import SCOPES

PICKING = "pick=1"  # it tells the login that a launch has to stay in the LMS's frame
_TOOL = "https://purl.imsglobal.org/spec/lti-tool-configuration"
_PLATFORM = "https://purl.imsglobal.org/spec/lti-platform-configuration"
_DESCRIPTION = "Python exercises that are graded at once."
_PLACEMENTS = ["assignment_selection", "link_selection"]  # Canvas's names


class Tool(NamedTuple):
    """The site, as an LMS knows it."""

    title: str
    url: str

    @property
    def domain(self) -> str:
        return urlsplit(self.url).netloc

    @property
    def login_url(self) -> str:
        return f"{self.url}/lti/login"

    @property
    def launch_url(self) -> str:
        return f"{self.url}/lti/launch"

    @property
    def picking_url(self) -> str:
        return f"{self.launch_url}?{PICKING}"

    @property
    def keys_url(self) -> str:
        return f"{self.url}/lti/keys"

    def for_canvas(self) -> dict[str, Any]:
        """What its form for a developer key takes under "Paste JSON"."""
        picking = {"message_type": "LtiDeepLinkingRequest", "target_link_uri": self.picking_url}
        picking |= {"text": self.title}
        placements = [{"placement": name, **picking} for name in _PLACEMENTS]
        canvas = {"platform": "canvas.instructure.com", "domain": self.domain}
        return {
            "title": self.title,
            "description": _DESCRIPTION,
            "oidc_initiation_url": self.login_url,
            "target_link_uri": self.launch_url,
            "public_jwk_url": self.keys_url,
            "scopes": list(SCOPES),
            "extensions": [
                canvas | {"privacy_level": "public", "settings": {"placements": placements}}
            ],
        }

    def for_registering(self, is_canvas: bool) -> dict[str, Any]:
        picking: dict[str, Any] = {"type": "LtiDeepLinkingRequest", "label": self.title}
        picking |= {"target_link_uri": self.picking_url}
        picking |= {"placements": _PLACEMENTS} if is_canvas else {}
        return {
            "application_type": "web",
            "client_name": self.title,
            "response_types": ["id_token"],
            "grant_types": ["implicit", "client_credentials"],
            "token_endpoint_auth_method": "private_key_jwt",
            "initiate_login_uri": self.login_url,
            "redirect_uris": [self.launch_url],
            "jwks_uri": self.keys_url,
            "scope": " ".join(SCOPES),
            _TOOL: {
                "domain": self.domain,
                "description": _DESCRIPTION,
                "target_link_uri": self.launch_url,
                "claims": ["iss", "sub", "name", "given_name", "family_name", "email"],
                "messages": [picking],
                "https://canvas.instructure.com/lti/privacy_level": "public",
            },
        }


class _Product(Struct):
    product_family_code: str | None = None


class _Configuration(Struct):
    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    jwks_uri: str
    registration_endpoint: str
    authorization_server: str | None = None
    product: _Product = field(name=_PLATFORM, default_factory=_Product)


class _Deployed(Struct):
    deployment_id: str | int | None = None


class _Registered(Struct):
    client_id: str | int
    deployment_id: str | int | None = None
    tool: _Deployed = field(name=_TOOL, default_factory=_Deployed)


def register(tool: Tool, configuration_url: str, token: str) -> Registration:
    """Raises `LmsError`. The deployment may be lacking: some LMSs make that later."""
    _require_usable(tool, configuration_url)
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    lms = call("GET", configuration_url, headers).read(_Configuration)
    urls = lms.authorization_endpoint, lms.token_endpoint, lms.jwks_uri
    _require_usable(tool, lms.registration_endpoint, *urls)
    wanted = tool.for_registering(lms.product.product_family_code == "canvas")
    done = call("POST", lms.registration_endpoint, headers, json=wanted).read(_Registered)
    if not (lms.issuer and str(done.client_id)):
        raise LmsError("The LMS gave no issuer or no client id. Register the tool by hand.")
    deployment = done.tool.deployment_id or done.deployment_id
    # Canvas gives a bare host name there, and wants its token address as the audience.
    audience = lms.authorization_server or ""
    return Registration(
        lms.issuer,
        str(done.client_id),
        (str(deployment),) if deployment else (),
        *urls,
        audience=audience if "://" in audience and audience != lms.token_endpoint else "",
    )


def _require_usable(tool: Tool, *urls: str) -> None:
    """Whoever has the link names these, so a public site does not call its own machine."""
    for url in urls:
        if not is_secure(url) or (is_local(url) and not is_local(tool.url)):
            raise LmsError(
                "Each of the LMS's addresses must be a public one that starts with https://."
            )

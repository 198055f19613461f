"""An LMS on loopback, with invented people.

Launches, access tokens and the check of picked links are lti1p3platform's, so they are another's
reading of the standard. That package has no server, registration or gradebook of its own. Those
are here, and they refuse what Moodle or Canvas would.
"""

import html
import logging
import threading
import time
from contextlib import contextmanager
from datetime import datetime
from functools import cache
from types import SimpleNamespace
from urllib.parse import urlencode

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa
from flask import Flask, abort, jsonify, redirect, request
from jwt.algorithms import RSAAlgorithm
from lti1p3platform.ltiplatform import LTI1P3PlatformConfAbstract
from lti1p3platform.message_launch import LTIAdvantageMessageLaunchAbstract
from lti1p3platform.registration import Registration
from werkzeug.serving import make_server

CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
TOOL = "https://purl.imsglobal.org/spec/lti-tool-configuration"
ROLE = "http://purl.imsglobal.org/vocab/lis/v2/membership"
LEARNER, INSTRUCTOR = f"{ROLE}#Learner", f"{ROLE}#Instructor"
SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/"
MEMBERS = "https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly"
PEOPLE = {
    "prof": ("Pat Prof", INSTRUCTOR),
    "ann": ("Ann Able", LEARNER),
    "renee": ("Renée Bee", LEARNER),
    "cy": ("Cy Cee", LEARNER),
}


@cache
def key(number):
    return rsa.generate_private_key(65537, 2048)


class _Registration(Registration):
    """It holds its key as an object, since reading one from text each time is slow."""

    kid = "0"

    def get_kid(self):
        return self.kid


class _Platform(LTI1P3PlatformConfAbstract):
    def init_platform_config(self, registration):
        self._registration = registration

    def get_registration_by_params(self, **_):
        return self._registration


class _Launch(LTIAdvantageMessageLaunchAbstract):
    def render_launch_form(self, launch_data, **_):
        return launch_data


def form(action, target="_self", **fields):
    """A page that sends itself on."""
    inputs = (
        f'<input type="hidden" name="{n}" value="{html.escape(v)}">' for n, v in fields.items()
    )
    start = f'<form method="post" action="{html.escape(action)}" target="{target}">'
    return f"{start}{''.join(inputs)}</form><script>document.forms[0].submit()</script>"


class Lms:
    client_id, deployment, course, audience = "tool-7", "1", "c1", None
    page_size, delay, caps, has_members = 2, 0, False, True

    def __init__(self):
        self.people, self.links, self.columns = {}, [], {}
        self.grades, self.posts, self.calls = {}, [], []  # grades are by column and subject
        self.trouble = lambda: None  # it may answer in place of any service
        self.tool = {}  # as it was registered
        self.registration = _Registration().set_client_id(self.client_id)
        self.platform = _Platform(registration=self.registration)
        self.use_key(0)
        for who, (name, role) in PEOPLE.items():
            self.add(who, name, role)

    def add(self, who, name, *roles, listed=None, **more):
        """`listed` is their role in the class list, if that is not as in a launch."""
        person = {"user_id": str(len(self.people) + 1), "name": name, "email": f"{who}@example.edu"}
        self.people[who] = person | {"roles": list(roles or [LEARNER]), "listed": listed} | more

    def use_key(self, number):
        self.registration.kid = str(number)
        self.registration.set_platform_private_key(key(number))
        self.registration.set_platform_public_key(key(number).public_key())

    def know(self, site):
        """As when the tool is registered by hand."""
        launch = f"{site}/lti/launch"
        self.tool = {"initiate_login_uri": f"{site}/lti/login", "jwks_uri": f"{site}/lti/keys"}
        self.tool |= {"redirect_uris": [launch], TOOL: {"target_link_uri": launch}}
        self.tool[TOOL]["messages"] = [{"target_link_uri": f"{launch}?pick=1"}]

    @property
    def answers(self):
        urls = {f"{name}_url": f"{self.url}/{name}" for name in ("login", "token", "keys")}
        return {"issuer": self.url, "client_id": self.client_id} | urls

    @property
    def settings(self):
        lines = "".join(f'{name} = "{value}"\n' for name, value in self.answers.items())
        return f'\n[[lti]]\ndeployments = ["{self.deployment}"]\n{lines}'

    def add_link(self, exercise, most=10):
        self.links.append({"custom": {"exercise": exercise}, "title": exercise})
        self.columns[len(self.links)] = {"resourceId": exercise, "scoreMaximum": most}
        return len(self.links)

    def grade(self, who, column=1):
        return self.grades.get((column, self.people[who]["user_id"]), {}).get("held")

    def login(self, who, link):
        """What a click sends to the tool. `link` is a number, 0 for no exercise, or "pick"."""
        own = self.tool[TOOL]["messages"][0] if link == "pick" else self.tool[TOOL]
        hints = {"login_hint": who, "lti_message_hint": str(link), "client_id": self.client_id}
        return {"iss": self.url, "target_link_uri": own["target_link_uri"]} | hints

    def answer(self, query):
        """The fields that are posted to the tool, for its request to know who is there."""
        assert query["redirect_uri"] in self.tool["redirect_uris"] and query["prompt"] == "none"
        assert (query["response_type"], query["response_mode"]) == ("id_token", "form_post")
        person, link = self.people[query["login_hint"]], query["lti_message_hint"]
        self.registration.set_deployment_id(self.deployment).set_client_id(self.client_id)
        self.registration.set_launch_url(query["redirect_uri"])
        self.registration.set_deeplink_launch_url(query["redirect_uri"])
        launch = _Launch(SimpleNamespace(get_data=dict(query)), self.platform)
        launch.set_user_data(person["user_id"], person["roles"], person["name"], person["email"])
        launch.set_launch_context_claim(self.course, context_title=f"Course {self.course}")
        launch.set_extra_claims(person.get("claims", {}))
        if link == "pick":
            launch.set_dl(f"{self.url}/picked", extra_data="to be sent back")
        else:
            launch.set_resource_link_claim(link)
        if number := link != "pick" and int(link):
            launch.set_custom_parameters_claim(self.links[number - 1]["custom"])
        launch.set_ags(f"{self.url}/columns?type_id=1", self._column(number) if number else None)
        if self.has_members:
            launch.set_nrps(f"{self.url}/members")
        fields = launch.lti_launch()
        return {"id_token": fields["id_token"], "state": fields["state"]}

    def changed(self, token, claims, signer=None):
        """The same token with other claims. One that is None is left out."""
        old = jwt.decode(token, options={"verify_signature": False})
        new = {name: value for name, value in (old | claims).items() if value is not None}
        own = self.registration
        return jwt.encode(new, signer or key(int(own.kid)), "RS256", {"kid": own.kid})

    def take_links(self, token):
        self._fetch_tool_keys()
        items = self.platform.validate_deeplinking_resp({"JWT": token})
        claims = jwt.decode(token, options={"verify_signature": False})
        assert (claims["iss"], claims["aud"]) == (self.client_id, self.url)
        assert claims[f"{CLAIM}deployment_id"] == self.deployment
        assert claims["https://purl.imsglobal.org/spec/lti-dl/claim/data"] == "to be sent back"
        for item in items:
            self.links.append(item)
            self.columns[len(self.links)] = item["lineItem"]
        return items

    def _column(self, number):
        return f"{self.url}/columns/{number}/lineitem?type_id=1"

    def _fetch_tool_keys(self):
        self.registration.set_tool_key_set(None).set_tool_key_set_url(self.tool["jwks_uri"])

    def _allow(self, *scopes):
        try:
            is_allowed = self.platform.validate_token(request.authorization.token, scopes)
        except jwt.PyJWTError:
            is_allowed = False
        if not is_allowed:
            abort(401)

    def _paged(self, items, wrap=lambda items: items):
        start = request.args.get("from", 0, int)
        response = jsonify(wrap(items[start : start + self.page_size]))
        if items[start + self.page_size :]:
            query = urlencode({**request.args, "from": start + self.page_size})
            response.headers["Link"] = f'<{request.base_url}?{query}>; rel="next"'
        return response

    def app(self):
        app = Flask(__name__)
        self._add_pages(app)
        self._add_services(app)
        return app

    def _add_pages(self, app):
        @app.get("/")
        def course_page():
            who = request.args.get("as", "prof")
            links = [("Pick", "pick"), *((one["title"], n) for n, one in enumerate(self.links, 1))]
            text = "".join(f'<p><a href="/frame/{who}/{n}">{title}</a>' for title, n in links)
            text += "".join(f'<p><a href="/?as={one}">Be {one}</a>' for one in self.people)
            grades = ((one, self.grade(one, n)) for n in self.columns for one in self.people)
            return text + "".join(f"<p>{one}: {held:g}" for one, held in grades if held is not None)

        @app.get("/frame/<who>/<link>")
        def frame(who, link):
            sent = form(self.tool["initiate_login_uri"], "tool", **self.login(who, link))
            return f'<iframe name="tool" width="700" height="600"></iframe>{sent}'

        @app.get("/login")
        def login():
            return form(request.args["redirect_uri"], **self.answer(request.args))

        @app.post("/picked")
        def picked():
            return f"The LMS has added {len(self.take_links(request.form['JWT']))} links."

        @app.get("/add-tool")
        def add_tool():
            query = {"openid_configuration": f"{self.url}/openid", "registration_token": "once"}
            link = html.escape(f"{request.args['link']}?{urlencode(query)}")
            script = "<script>onmessage = (e) => document.body.append(e.data.subject)</script>"
            return f'<iframe name="tool" width="700" height="600" src="{link}"></iframe>{script}'

    def _add_services(self, app):
        @app.before_request
        def note():
            self.calls.append(request.path)
            return self.trouble()

        @app.get("/openid")
        def openid():
            paths = {"authorization": "login", "token": "token", "registration": "register"}
            urls = {f"{name}_endpoint": f"{self.url}/{path}" for name, path in paths.items()}
            return {"issuer": self.url, "jwks_uri": f"{self.url}/keys"} | urls

        @app.post("/register")
        def register():
            if request.authorization.token != "once":
                abort(401)
            self.tool = request.json
            own = self.tool[TOOL] | {"deployment_id": self.deployment}
            return self.tool | {"client_id": self.client_id, TOOL: own}

        @app.get("/keys")
        def keys():
            public = RSAAlgorithm.to_jwk(self.registration.get_platform_public_key(), as_dict=True)
            return {"keys": [{"kty": "EC"}, public | {"kid": self.registration.kid}]}

        @app.get("/moved/<name>")
        @app.post("/moved/<name>")
        def moved(name):
            return redirect(f"/{name}", 301)

        @app.post("/token")
        def token():
            claims = jwt.decode(
                request.form["client_assertion"], options={"verify_signature": False}
            )
            if (claims["sub"], claims["aud"]) != (self.client_id, self.audience or request.url):
                return {"error": "invalid_client"}, 400
            self._fetch_tool_keys()
            return self.platform.get_access_token(request.form)

        @app.get("/members")
        def members():
            self._allow(MEMBERS)
            listed = [
                one | {"roles": one["listed"] or one["roles"]} for one in self.people.values()
            ]
            return self._paged(listed, lambda some: {"members": some})

        @app.get("/columns")
        def columns():
            self._allow(f"{SCOPE}lineitem", f"{SCOPE}lineitem.readonly")
            return self._paged([one | {"id": self._column(n)} for n, one in self.columns.items()])

        @app.get("/columns/<int:number>/lineitem")
        def column(number):
            return self.columns.get(number) or abort(404)

        @app.get("/columns/<int:number>/lineitem/results")
        def results(number):
            self._allow(f"{SCOPE}result.readonly")
            subject, most = request.args["user_id"], self.columns[number]["scoreMaximum"]
            held = self.grades[number, subject]["held"]
            return [{"userId": subject, "resultScore": held, "resultMaximum": most}]

        @app.post("/columns/<int:number>/lineitem/scores")
        def scores(number):
            self._allow(f"{SCOPE}score")
            time.sleep(self.delay)
            if number not in self.columns or request.args["type_id"] != "1":
                abort(404)
            assert request.content_type == "application/vnd.ims.lis.v1.score+json"
            score, most = request.json, self.columns[number]["scoreMaximum"]
            second = int(datetime.fromisoformat(score["timestamp"]).timestamp())
            if second <= self.grades.get((number, score["userId"]), {}).get("second", 0):
                return "Refusing a score with an earlier timestamp", 409
            held = None
            if score["gradingProgress"] == "FullyGraded":
                held = score["scoreGiven"] * most / score["scoreMaximum"]
                held = min(held, most) if self.caps else held
            self.grades[number, score["userId"]] = score | {"second": second, "held": held}
            self.posts.append(score)
            return "", 200


@contextmanager
def running_lms(port=0):
    """It is at `localhost`, so that a browser takes a site at 127.0.0.1 for another one."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    lms = Lms()
    server = make_server("127.0.0.1", port, lms.app(), threaded=True)
    lms.url = f"http://localhost:{server.port}"
    lms.registration.set_iss(lms.url)
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    try:
        yield lms
    finally:
        server.shutdown()
        server.server_close()

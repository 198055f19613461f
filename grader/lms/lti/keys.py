"""Our key, with which we sign, and the keys with which an LMS signs."""

import hashlib
import secrets
import threading
import time
from contextlib import suppress
from functools import lru_cache
from typing import Any

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from jwt.algorithms import RSAAlgorithm
from msgspec import Struct

from grader.lms.lti.calling import LmsError, Outage, call

ALGORITHMS = ["RS256", "RS384", "RS512"]
_VALID_SECONDS = 300
_FETCH_SECONDS, _TURN_SECONDS, _REST_SECONDS = 5, 1, 5


class OwnKey:
    def __init__(self, private: rsa.RSAPrivateKey) -> None:
        self._private, public = private, RSAAlgorithm.to_jwk(private.public_key(), as_dict=True)
        self.id = hashlib.sha256(public["n"].encode("ascii")).hexdigest()[:16]
        self.public = {name: public[name] for name in ("kty", "n", "e")}
        self.public |= {"kid": self.id, "alg": "RS256", "use": "sig"}

    def sign(self, claims: dict[str, Any]) -> str:
        now = int(time.time()) - 5  # the LMS's clock may be a little behind
        usual = {"iat": now, "exp": now + _VALID_SECONDS, "jti": secrets.token_hex(16)}
        return jwt.encode(claims | usual, self._private, "RS256", {"kid": self.id})


def new_pem() -> bytes:
    return rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )


@lru_cache(4)
def read_pem(pem: bytes) -> OwnKey:
    """Raises `ValueError` or `TypeError`."""
    if not isinstance(key := serialization.load_pem_private_key(pem, None), rsa.RSAPrivateKey):
        raise ValueError("It is no RSA key.")
    return OwnKey(key)


class _KeySet(Struct):
    keys: list[dict[str, Any]]


class PlatformKeys:
    """The keys at one address, as they were last fetched. Any thread may use it."""

    def __init__(self, url: str) -> None:
        self._url, self._fetching = url, threading.Lock()
        self._keys: list[tuple[object, rsa.RSAPublicKey]] = []
        self._tried_at, self._problem = -float("inf"), ""

    def signed(self, token: str) -> bool:
        """The keys are fetched anew if none fits, since the LMS may have changed them."""
        if not self._fits(token):
            self.fetch()
        return self._fits(token)

    def fetch(self) -> None:
        """Raises `LmsError`. A slow LMS holds up one thread, and any other for a moment."""
        asked_at = time.monotonic()
        if not self._fetching.acquire(timeout=_TURN_SECONDS):
            raise Outage("The LMS is slow to give its keys.")
        try:
            if asked_at > self._tried_at + (_REST_SECONDS if self._problem else 0):
                self._problem = self._read()
                self._tried_at = time.monotonic()
            if self._problem:
                raise Outage(f"The LMS's keys could not be fetched. {self._problem}")
        finally:
            self._fetching.release()

    def _read(self) -> str:
        """Return what went wrong."""
        try:
            listed = call("GET", self._url, seconds=_FETCH_SECONDS).read(_KeySet).keys
        except LmsError as error:
            return str(error)
        keys = []
        for one in listed:
            with suppress(jwt.PyJWTError, ValueError, TypeError):  # a key of another kind
                if isinstance(key := RSAAlgorithm.from_jwk(one), rsa.RSAPublicKey):
                    keys.append((one.get("kid"), key))
        self._keys = keys
        return ""

    def _fits(self, token: str) -> bool:
        wanted = jwt.get_unverified_header(token).get("kid")
        for key in (key for id, key in self._keys if wanted in (None, id)):
            with suppress(jwt.PyJWTError):
                jwt.PyJWS().decode(token, key, ALGORITHMS)
                return True
        return False


@lru_cache(32)
def keys_at(url: str) -> PlatformKeys:
    return PlatformKeys(url)

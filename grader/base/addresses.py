"""Telling which network addresses are this computer's, and which are safe to talk to."""

import ipaddress
import re
from urllib.parse import urlsplit


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def is_local(url: str) -> bool:
    return is_loopback(urlsplit(url).hostname or "")


def is_secure(url: str) -> bool:
    """Whether it is a web address that nobody on the network can listen in on."""
    if not re.fullmatch(r"https?://[\w.:\[\]-]+([/?][!-~]*)?", url, re.ASCII):
        return False
    try:
        parts = urlsplit(url)
        return (
            bool(parts.hostname) and parts.port != 0 and (parts.scheme == "https" or is_local(url))
        )
    except ValueError:
        return False

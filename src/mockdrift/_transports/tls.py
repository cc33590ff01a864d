"""A service's private CA and client certificate: the settings, their files, and their failures."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, NoReturn

from mockdrift._core.values.regex import regex
from mockdrift._traffic.outages import Unreachable
from mockdrift._transports.base import TEXT, Binding
from mockdrift.errors import ConfigError

if TYPE_CHECKING:
    import ssl

_TURNED_AWAY = regex(
    r"ALERT_(?:UNKNOWN_CA|HANDSHAKE_FAILURE|DECRYPT_ERROR|\w*CERTIFICATE\w*)"
    r"|No required SSL certificate was sent|The SSL certificate error"
)
"""OpenSSL's names for a server's alerts, and the titles of nginx's pages."""
_UNTRUSTED = regex(r"certificate verify failed: (.+?)\.? \(_ssl")


class Tls(NamedTuple):
    ca_bundle: str | None = None
    client_cert: str | None = None
    client_key: str | None = None
    context: "ssl.SSLContext | None" = None
    """None if the service has none of the settings."""

    def refusal_in(self, said: str) -> Unreachable | None:
        """The failed handshake that an exception's text, or a gateway's page, tells of."""
        if untrusted := _UNTRUSTED.search(said):
            cause = f"the server's certificate is not trusted ({untrusted[1]})"
            if "issuer" in cause or "signed" in cause or "signature" in cause:
                cause += "; name its CA in the service's `ca_bundle`"
        elif refused := _TURNED_AWAY.search(said):
            cause = f"the server refused the connection ({refused[0]}){self.advice}"
        else:
            return None
        return Unreachable(cause, unsent=True)

    @property
    def advice(self) -> str:
        """Also for a connection that was dropped: in TLS 1.3 a reset may overtake the alert."""
        if self.client_cert:
            return "; it may not accept the service's `client_cert`"
        return "; if it demands a client certificate, set the service's `client_cert`"


_FILES = ("ca_bundle", "client_cert", "client_key")
TLS_SETTINGS = dict.fromkeys(_FILES, TEXT)
TLS_CONSTRAINTS = {"dependentRequired": {"client_key": ["client_cert"]}}


def load_tls(binding: Binding) -> Tls:
    """Raise ConfigError for a file that cannot be used. Offline none is read."""
    ca_bundle, cert, key = (_file(binding, name) for name in _FILES)
    if not (ca_bundle or cert):
        return Tls()
    import ssl

    import httpx

    try:
        context = ssl.create_default_context(cafile=ca_bundle) if ca_bundle else None
    except ssl.SSLError:
        raise _no_certificate("ca_bundle") from None
    context = context or httpx.create_ssl_context()
    if cert:
        _add_certificate(context, cert, key)
    return Tls(ca_bundle, cert, key, context)


def _file(binding: Binding, name: str) -> str | None:
    """No message has a variable's value, which may be the key itself."""
    if not (value := (binding.live or {}).get(name)):
        return None
    if "-----BEGIN" in value:
        raise ConfigError("must name a file, and not hold its content", place=name)
    try:
        path = binding.root / Path(value).expanduser()
        path.open("rb").close()
    except (OSError, RuntimeError, ValueError) as error:
        cause = getattr(error, "strerror", "it is no valid path")
        raise ConfigError(f"cannot read {binding.settings[name]}: {cause}", place=name) from None
    return str(path)


def _add_certificate(context: "ssl.SSLContext", cert: str, key: str | None) -> None:
    import ssl

    place = "client_key" if key else "client_cert"

    def refuse_to_prompt() -> NoReturn:
        advice = "Decrypt it: openssl pkey -in encrypted.key -out plain.key"
        raise ConfigError("the private key is encrypted", place=place, next_step=advice)

    try:  # OpenSSL has one error for both files, so the certificate is tried alone first.
        ssl.create_default_context(cafile=cert)
    except ssl.SSLError:
        raise _no_certificate("client_cert") from None
    try:
        context.load_cert_chain(cert, key, refuse_to_prompt)
    except ssl.SSLError as error:
        cause = "the file holds no private key in PEM format"
        if error.reason in ("KEY_VALUES_MISMATCH", "NO_CERTIFICATE_ASSIGNED", "KEY_TYPE_MISMATCH"):
            cause = "the private key does not belong to the certificate in `client_cert`"
        elif error.reason and "TOO_" in error.reason:
            cause, place = f"the certificate is too weak ({error.reason})", "client_cert"
        next_step = None if key else "Name the key's file in `client_key`."
        raise ConfigError(cause, place=place, next_step=next_step) from None


def _no_certificate(place: str) -> ConfigError:
    return ConfigError("the file holds no certificate in PEM format", place=place)

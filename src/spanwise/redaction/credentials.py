"""Find the secrets that announce themselves: providers' keys, private keys and URLs' passwords."""

import re
from collections.abc import Iterator

from spanwise.redaction.evidence import CHECKED, Form

_TOKEN = r"[\w-]"
_KEYS = {
    ("AKIA", "ASIA"): r"[A-Z0-9]{16}\b",  # Amazon
    ("AIza",): rf"{_TOKEN}{{35,}}",  # Google
    ("GOCSPX-", "ya29."): rf"[\w.-]{{19,}}{_TOKEN}",
    ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"): r"\w{20,}",
    ("glpat-",): rf"{_TOKEN}{{20,}}(?:\.\w+)*",  # GitLab
    ("xoxb-", "xoxp-", "xoxa-", "xoxe-", "xoxr-", "xoxs-", "xapp-"): rf"\d{_TOKEN}{{10,}}",  # Slack
    ("sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_"): r"[A-Za-z0-9]{16,}",  # Stripe
    ("sk-",): rf"(?={_TOKEN}{{0,60}}?[A-Za-z0-9]{{14}})(?={_TOKEN}{{0,60}}\d){_TOKEN}{{20,}}",
    ("hf_", "npm_"): r"[A-Za-z0-9]{30,}",
    ("pypi-AgE",): rf"{_TOKEN}{{50,}}",
    ("SG.",): rf"{_TOKEN}{{16,32}}\.{_TOKEN}{{30,}}",  # SendGrid
    ("shpat_", "shpss_", "shpca_", "shppa_", "dop_v1_", "doo_v1_"): r"[0-9a-fA-F]{32,}",
    ("eyJ",): rf"{_TOKEN}{{8,}}+\.eyJ{_TOKEN}{{2,}}+\.{_TOKEN}*",  # a JSON Web Token
}
"""Prefixes, and what follows each. The prefix is hidden too."""
_PREFIXED = "|".join(
    rf"{re.escape(prefix)}(?<![A-Za-z0-9-]{re.escape(prefix)}){rest}"
    for prefixes, rest in _KEYS.items()
    for prefix in prefixes
)
_BASE64 = r"[A-Za-z0-9+/=]"
_PRIVATE_KEY = (
    r"-----BEGIN[ A-Z0-9]{1,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:[^\x00-]|-(?!----))*+-----END[ A-Z0-9]{1,40}-----"
    rf"|(?:(?:[\s>]|\\[rn])*+{_BASE64}{{16,}})*+(?:(?:\s|\\[rn])+{_BASE64}+=)?)"
)
"""To its last line, or if it is cut short, as far as its lines of base64 go."""
_VALUE = r"""[^\s\x00&#"'<>()\[\]{}$]"""
_ANNOUNCED = (
    r"://(?P<user>[^\s\x00/?#:\"'<>]{0,128}+):(?P<password>[^\s\x00/?#\"'<>]{1,256})@(?=[\w\[])",
    r"[?&](?i:(?:\w{1,12}[_-])?(?:token|secret|key)|apikey|passw(?:or)?d|pwd|sig"
    rf"|(?:x-amz-)?signature)=(?P<query>(?=[A-Za-z]*[\d%]){_VALUE}{{6,}}(?<![.,;]))",
    r"Bearer +(?P<bearer>(?=[A-Za-z._-]*\d)[\w.~+/-]{15,}[\w-]=*)",
    rf"Authorization[\"']?: *[\"']?Basic +(?P<basic>{_BASE64}{{8,}})",
    rf"AccountKey=(?P<azure>{_BASE64}{{20,}})",
    r"hooks\.slack\.com/services/(?P<hook>[A-Za-z0-9/]{20,})",
)
"""Only the named groups of these are hidden."""
_SECRET = re.compile("|".join([_PREFIXED, _PRIVATE_KEY, *_ANNOUNCED]), re.ASCII)


def find(text: str) -> Iterator[Form]:
    for match in _SECRET.finditer(text):
        if match["user"]:
            yield Form(*match.span("user"), "USERNAME", CHECKED)
        yield Form(*match.span(match.lastgroup or 0), "SECRET", CHECKED)

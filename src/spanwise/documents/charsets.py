"""The character sets that pages and mail name, with the meanings that browsers give them."""

import codecs

import webencodings


def codec_of(label: str | None, default: str) -> str:
    """Python's name for a label. Thus ``iso-8859-1`` is cp1252, and ``gb2312`` is GB18030."""
    known = webencodings.lookup(label or "")
    if known is not None and known.name not in ("replacement", "x-user-defined"):
        return "gb18030" if known.name == "gbk" else str(known.codec_info.name)
    try:  # Mail also uses a few that browsers refuse, such as UTF-7.
        b"a".decode(label or default, "replace")
    except (LookupError, ValueError):
        return default
    return codecs.lookup(label or default).name

"""Check for optional packages before a feature needs them."""

from importlib.util import find_spec

from spanwise.errors import MissingExtraError


def require(extra: str, purpose: str, *modules: str) -> None:
    """Raise, naming the remedy, unless all these modules of an extra are installed."""
    if missing := [name for name in modules if find_spec(name) is None]:
        raise MissingExtraError(
            f"{purpose} needs {', '.join(missing)}. Install Spanwise with its [{extra}] extra: "
            f'in its folder, run pip install ".[{extra}]".'
        )

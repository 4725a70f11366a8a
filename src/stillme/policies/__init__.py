"""The rules that turn templates and sightings into new templates. Pure NumPy."""

from collections.abc import Callable
from importlib import import_module
from inspect import signature
from typing import TYPE_CHECKING, cast

from stillme.errors import PolicyError

if TYPE_CHECKING:
    from stillme.policies.protocol import Policy

# Each name's class, imported when it is asked for.
POLICIES = {
    "anchored": "stillme.policies.anchored:Anchored",
    "frozen": "stillme.policies.frozen:Frozen",
    "self-update": "stillme.policies.self_update:SelfUpdate",
    "kmeans": "stillme.policies.kmeans:Kmeans",
    "cmeans": "stillme.policies.cmeans:Cmeans",
    "mdist": "stillme.policies.mdist:Mdist",
    "dend": "stillme.policies.dend:Dend",
    "pca": "stillme.policies.pca:Pca",
    "context": "stillme.policies.context:Context",
    "risk": "stillme.policies.risk:Risk",
    "fifo": "stillme.policies.fifo:Fifo",
    "lfu": "stillme.policies.lfu:Lfu",
    "lru": "stillme.policies.lru:Lru",
    "random": "stillme.policies.random:Random",
    "mean": "stillme.policies.mean:Mean",
}
_MEMBERS = ("name", "scorer", "capped", "update", "rebuild", "choose")


def find_policy(name: str) -> "Policy":
    """A built-in policy, or a user's own as `module:Class`.

    The papers' policies take options after their name, which they keep as part of it.

    >>> find_policy("mdist+far=0+claimed").name
    'mdist+far=0+claimed'
    """
    base, *options = name.split("+")
    module, _, attribute = POLICIES.get(base, base).partition(":")
    if not attribute or not module[:1].isidentifier():
        raise PolicyError(
            f"there is no policy {base!r}; choose from {', '.join(POLICIES)}, or give module:Class"
        )
    try:
        make = getattr(import_module(module), attribute)
        if len(given := dict(_option(text, make) for text in options)) < len(options):
            raise ValueError("a parameter is given twice")
        policy = make(**given)
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise PolicyError(f"cannot load the policy {name!r}: {error}") from error
    if missing := [member for member in _MEMBERS if not hasattr(policy, member)]:
        raise PolicyError(f"{name!r} is not a policy: it has no {', '.join(missing)}")
    return cast("Policy", policy)


def _option(text: str, make: Callable[..., object]) -> tuple[str, float | bool]:
    key, _, value = text.partition("=")
    known = signature(make).parameters
    if key not in known and all(each.kind != each.VAR_KEYWORD for each in known.values()):
        raise ValueError(f"it has no parameter {key!r}; it has {', '.join(known) or 'none'}")
    if not value and key in known and isinstance(known[key].default, float):
        raise ValueError(f"{key} needs a value, as in {key}={known[key].default:g}")
    try:
        return key, float(value) if value else True
    except ValueError:
        raise ValueError(f"{key} must be a number, not {value!r}") from None

"""The rules that turn templates and sightings into new templates. Pure NumPy."""

from annotationlib import Format
from collections.abc import Callable
from importlib import import_module
from inspect import Parameter, signature
from typing import TYPE_CHECKING, Any, cast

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
_SCORER_MEMBERS = ("name", "summarise", "matcher")


def find_policy(name: str) -> Policy:
    """A built-in policy, or a user's own as `module:Class`.

    Parameters follow the name. Built-in policies keep them as part of their own name.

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
    return require_policy(policy)


def require_policy(given: Any) -> Policy:
    """`given` itself, or a PolicyError that says what it lacks to be a policy."""
    if isinstance(given, type):
        raise PolicyError(f"{given.__name__} is a class; pass an instance, {given.__name__}()")
    if missing := [member for member in _MEMBERS if not hasattr(given, member)]:
        problem = (
            f"it has no {', '.join(missing)}; stillme.policies.base.BasePolicy has defaults "
            "for all but name and update"
        )
    elif not isinstance(given.name, str) or not given.name:
        problem = f"its name must be text, not {given.name!r}"
    elif fixed := [name for name in _MEMBERS[3:] if not callable(getattr(given, name))]:
        problem = f"its {fixed[0]} is not a method"
    elif isinstance(given.scorer, type) or not all(
        hasattr(given.scorer, member) for member in _SCORER_MEMBERS
    ):
        problem = f"its scorer must be an object such as NearestScorer(), not {given.scorer!r}"
    else:
        return cast("Policy", given)
    raise PolicyError(f"{type(given).__name__} is not a policy: {problem}")


def _option(text: str, make: Callable[..., object]) -> tuple[str, float | str]:
    """The value takes the type of the parameter's default; with none, 3 is an int."""
    key, _, value = text.partition("=")
    known = signature(make, annotation_format=Format.STRING).parameters
    if key not in known and all(each.kind != each.VAR_KEYWORD for each in known.values()):
        raise ValueError(f"it has no parameter {key!r}; it has {', '.join(known) or 'none'}")
    default = known[key].default if key in known else Parameter.empty
    if not value:
        if type(default) in (int, float, str):
            raise ValueError(f"{key} needs a value, as in {key}={default}")
        return key, True
    if isinstance(default, str):
        return key, value
    whole = value.removeprefix("-").isdecimal() and not isinstance(default, float)
    try:
        return key, int(value) if whole else float(value)
    except ValueError:
        raise ValueError(f"{key} must be a number, not {value!r}") from None

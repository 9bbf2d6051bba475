"""Django's cached template loader, with fast paths for the commonest lookups and values.

Django resolves an attribute only after a failed subscript, and looks for a time zone, a locale and
a lazy string in every value that it outputs. Every other case still takes Django's own path.
"""

from html import escape
from typing import Any

from django.template import Context, Template, VariableDoesNotExist
from django.template.base import (
    FilterExpression,
    Node,
    NodeList,
    TextNode,
    Variable,
    VariableNode,
    render_value_in_context,
)
from django.template.loaders import base, cached
from django.template.smartif import TokenBase
from django.utils.safestring import SafeString


class PlainVariable(Variable):
    __slots__ = ()
    lookups: Any

    def resolve(self, context: Any) -> Any:
        name, *attributes = self.lookups
        for scope in reversed(context.dicts):
            if name in scope:
                value = scope[name]
                break
        else:
            raise VariableDoesNotExist("Failed lookup for key [%s] in %r", (name, context))
        if value is None and attributes:
            raise VariableDoesNotExist("Failed lookup for key [%s] in None", (attributes[0],))
        try:
            for attribute in attributes:
                if type(value) is dict:
                    value = value[attribute]
                elif isinstance(value, tuple) or not (
                    callable(value) or hasattr(type(value), "__getitem__")
                ):
                    value = getattr(value, attribute)
                else:
                    return super().resolve(context)
        except Exception:  # Django decides whether the failure is silent.
            return super().resolve(context)
        return super().resolve(context) if callable(value) else value


class PlainValueNode(VariableNode):
    def render(self, context: Context) -> str:
        value = self.filter_expression.resolve(context)
        value_type = type(value)
        if value_type is SafeString or value_type is int:  # `USE_THOUSAND_SEPARATOR` is off.
            return str(value)
        if value_type is str and context.autoescape:
            return escape(value)
        return render_value_in_context(value, context)


class PlainNodeList(NodeList):
    def render(self, context: Context) -> SafeString:
        """`render_annotated` adds only debugging information to `render`."""
        texts = [node.s if type(node) is TextNode else node.render(context) for node in self]
        return SafeString("".join(texts))

    def get_nodes_by_type(self, nodetype: type[Node]) -> list[Node]:
        """Cached, since `extends` collects the blocks of its parent for each response."""
        if nodetype not in (nodes_by_type := vars(self).setdefault("nodes_by_type", {})):
            nodes_by_type[nodetype] = super().get_nodes_by_type(nodetype)
        return list(nodes_by_type[nodetype])


def install_fast_paths(part: Any) -> None:
    """Change the class of each variable, variable node and node list in the parsed `part`."""
    match part:
        case FilterExpression(var=Variable(lookups=tuple(), translate=False)):
            part.var.__class__ = PlainVariable
        case Node() | TokenBase():
            if type(part) is VariableNode:
                part.__class__ = PlainValueNode
            install_fast_paths(vars(part))
        case dict():
            install_fast_paths(list(part.values()))
        case list() | tuple():
            if type(part) is NodeList:
                part.__class__ = PlainNodeList
            for child in part:
                install_fast_paths(child)


class FastPathLoader(base.Loader):
    def get_template(self, template_name: str, skip: Any = None) -> Template:
        template: Any = super().get_template(template_name, skip)
        if not self.engine.debug:  # The fast paths add no template line to a traceback.
            partials = template.extra_data.get("partials", {}).values()
            install_fast_paths([part.nodelist for part in (template, *partials)])
        return template  # type: ignore[no-any-return]


class Loader(cached.Loader, FastPathLoader):
    """`cached.Loader` parses through its base class, not through the loaders that it wraps."""

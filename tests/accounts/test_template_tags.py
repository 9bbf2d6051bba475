"""The replacements for Django's `url` tag and widget attributes render what the originals do."""

import pytest
from django import forms
from django.forms.renderers import DjangoTemplates
from django.template import Context, Engine, Template
from django.test.utils import override_script_prefix
from django.urls import NoReverseMatch
from django.utils.safestring import SafeString


@pytest.mark.parametrize("script_prefix", ["/", "/prefix/"])
@pytest.mark.parametrize(
    "source",
    [
        "{% url 'home' %}",
        "{% url 'guide' 'demo' code %}",
        "{% url 'guide' slug='demo' code=code %}",
        "{% url 'admin:quizzes_exam_change' 1 %}",
        "{% url 'quick_check' 'demo' 1 23 %} {% url 'quick_check' 'demo' 45 0 %}",
        "{% autoescape off %}{% url 'guide' 'demo' code %}{% endautoescape %}",
        "{% url 'report' None as report_url %}[{{ report_url }}]",
    ],
)
def test_url_tag_matches_django(source, script_prefix):
    context = Context({"code": "a&b 'é'"})
    Template(source).render(context)  # Fills the cache under the default prefix.
    with override_script_prefix(script_prefix):
        assert Template(source).render(context) == Engine().from_string(source).render(context)


def test_url_tag_raises_for_invalid_argument():
    with pytest.raises(NoReverseMatch):
        Template("{% url 'report' 'text' %}").render(Context())


def test_widget_attributes_match_django():
    attributes = {"required": True, "hidden": False, "min": 0, "max": 1000.5, "alt": None}
    widget = forms.TextInput(attributes | {"title": "\"<a>&'", "label": SafeString("&amp;")})
    assert widget.render("name", "") == widget.render("name", "", renderer=DjangoTemplates())

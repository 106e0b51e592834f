"""The template filter that quotes a label's evidence."""

from django import template

from labeling.annotation.labels.evidence import as_read

register = template.Library()
register.filter(as_read)

"""The report templates, which escape all text."""

import jinja2
from markupsafe import Markup

from sikt.charts.grid import BAND_STYLES, GRID_CSS
from sikt.wording.answers import day
from sikt.wording.numbers import count, percent, percent_among

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("sikt.reports"), autoescape=True, undefined=jinja2.StrictUndefined
)
TEMPLATES.filters.update(percent=percent, percent_among=percent_among, counted=count, day=day)
TEMPLATES.globals.update(styles=BAND_STYLES, grid_css=Markup(GRID_CSS))

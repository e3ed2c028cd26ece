"""How things show themselves in a notebook. Every string is escaped."""

import html
from collections.abc import Iterable

import pandas as pd
from matplotlib.figure import Figure

from neurogeny.reports.figures import figure_uri, shown_width
from neurogeny.reports.page import Code

_MOST_ROWS = 20


def _block(block: str | Code | Figure | pd.DataFrame) -> str:
    if isinstance(block, Figure):
        return f'<img src="{figure_uri(block)}" width="{shown_width(block)}" style="max-width: 100%" alt="">'
    if isinstance(block, pd.DataFrame):
        return block.to_html(max_rows=_MOST_ROWS, float_format="{:,.4g}".format, border=0)
    return f"<pre>{html.escape(block.text)}</pre>" if isinstance(block, Code) else f"<p>{html.escape(block)}</p>"


def as_html(title: str, blocks: Iterable[str | Code | Figure | pd.DataFrame]) -> str:
    """Strings are paragraphs. The classes keep MathJax from reading a name such as `$x$` as a formula."""
    heading = f"<p><b>{html.escape(title.removeprefix('<').removesuffix('>'))}</b></p>"
    return f'<div class="tex2jax_ignore mathjax_ignore">{heading}{"".join(map(_block, blocks))}</div>'

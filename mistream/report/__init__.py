"""The feedback page, whole or in the parts that a live page shows."""

from mistream.report.page import SCRIPTS, STATIC, STYLES, render, render_findings, render_scores, render_turn

__all__ = ["SCRIPTS", "STATIC", "STYLES", "render", "render_findings", "render_scores", "render_turn"]

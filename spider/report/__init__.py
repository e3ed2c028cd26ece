"""The pictures and pages that tell how spiders evolved."""

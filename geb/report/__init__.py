"""The pictures and pages that tell what happened in a run or a sweep."""

"""Trying spiders on a task: `trial` steps some of them, `evaluator` scores them, and `parallel` shares that out."""

"""What a champion does and why: its `traces` and `gait`, `lesions`, `robustness`, `development` and `population`."""

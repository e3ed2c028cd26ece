"""The plugin interface, and finding the plugins that a scenario names."""

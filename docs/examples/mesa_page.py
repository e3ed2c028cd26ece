"""A Geb world in Mesa's own browser page: `solara run docs/examples/mesa_page.py`."""

from mesa.visualization import Slider, SolaraViz, SpaceRenderer, make_plot_component
from mesa.visualization.components import AgentPortrayalStyle

import geb


def portray(organism):
    drives = organism.drives
    colour = "tab:orange" if drives["fight"] > 0.5 else "tab:blue" if drives["reproduce"] > 0.5 else "tab:gray"
    return AgentPortrayalStyle(color=colour, size=(200 / organism.model.space.width) ** 2)


# Reset makes a new world from these alone.
parameters = {
    "scenario": {"type": "Select", "label": "Scenario", "value": "open-ended", "values": ["open-ended", "paper"]},
    "length": Slider("Length", 20, 10, 40),
    "sensing_radius": Slider("Sensing radius", 3, 1, 4),
    "rng": 1,
}
world = geb.World("open-ended", length=20, sensing_radius=3, rng=1)
renderer = SpaceRenderer(world, backend="matplotlib")
if hasattr(renderer, "setup_agents"):  # From Mesa 3.4 on.
    renderer.setup_agents(portray).render()
else:
    renderer.render(portray)
page = SolaraViz(world, renderer, [make_plot_component("population")], model_params=parameters, name="Geb")

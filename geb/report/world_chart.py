"""One moment of a world, as a figure."""

from matplotlib.figure import Figure
from matplotlib.patches import Patch

from geb.engine import Engine
from geb.organisms.population import Population
from geb.view.colours import by_action
from geb.view.torus import Torus
from neurogeny.reports.figures import plot


def world_figure(engine: Engine, population: Population) -> Figure:
    side, colouring = population.length, by_action(population)
    with plot(5.6, 4.3) as (figure, axes):
        axes.imshow(Torus(side).picture(max(640, 2 * side), engine, population, colouring), extent=(0, side, side, 0))
        axes.set(xticks=[0, side], yticks=[0, side])
        axes.grid(False)
        axes.spines[:].set_visible(True)
        keys = [Patch(color=colour, label=name) for colour, name in colouring.keys]
        figure.legend(handles=keys, loc="outside right center")
    return figure

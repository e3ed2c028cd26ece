"""What a report says of species, innovations and the tournament. Every figure is from a table that users can get."""

from typing import Any

import networkx as nx
import pandas as pd

from geb.analysis.tournament import CYCLES, DECLINE, DRIFT, PROGRESS, UNDECIDED
from geb.analysis.typical import WIRED_ALIKE


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def share_with_interval(share: float, match: Any) -> str:
    """Nobody should read 100% to 100% as certainty, so the count of contests goes with it."""
    return (
        f"{share:.0%} ({match['low']:.0%} to {match['high']:.0%}; {match['wins']} of {match['contests']} contests won)"
    )


def of_life(lives: pd.DataFrame, species: int) -> str:
    life = lives.loc[species]
    parent, other = ("" if pd.isna(one) else lives["name"][one] for one in life[["parent", "other_parent"]])
    beginning = {
        "founding": "was there from the start",
        "arrival": f"came from outside, by step {life['origin']:,}",
        "split": f"split from {parent}",
        "succession": f"succeeded {parent}",
        "hybrid": f"arose as a hybrid of {parent} and {other}",
    }[life["kind"]]
    if parent:
        beginning += f". Half of its defining rules had appeared by step {life['origin']:,}, "
        beginning += f"and it is counted from step {life['first_counted']:,}"
    heirs = (
        lives[(lives["first_counted"] == life["end"]) & (lives["parent"] == species) & (lives["kind"] != "split")]
        if not pd.isna(life["end"])
        else lives[:0]
    )
    if pd.isna(life["end"]):
        fate = "It is still alive"
    elif len(heirs):
        fate = f"At step {life['end']:,} it gave way to its successor, {heirs['name'].iloc[0]}"
    elif not pd.isna(life["merged_into"]):
        fate = f"By step {life['end']:,} it had merged into {lives['name'][life['merged_into']]}"
    else:
        fate = f"It was gone by step {life['end']:,}"
    absorbed = [f" It absorbed {name}." for name in lives["name"][lives["merged_into"].isin([species])][:3]]
    return f"{life['name']} {beginning}.{''.join(absorbed)} {fate}."


def of_homes(islands: list[int], length: int) -> str:
    """An island's number starts with that of its first square."""
    row, column = divmod(islands[0] // (length**2 + 1), length)
    where = f"the one that begins in row {row} and column {column}" if len(islands) == 1 else f"{len(islands)} of them"
    return f"In its prime, walls parted the world into islands, and it lived on {where}."


def of_brain(brain: nx.MultiDiGraph, age: int | None) -> str:
    stage = "fully grown" if age is None else f"at age {age} (fully grown, it has no output for any action)"
    return (
        f"A typical member's brain at step {brain.graph['step']:,}, {stage}, with its rules. "
        f"{brain.graph['shared_by']:.0%} of the species are wired alike. {WIRED_ALIKE} Faint neurons affect nothing."
    )


def of_circuit(circuit: nx.MultiDiGraph) -> str:
    facts = circuit.graph
    size = f"{len(circuit)} of the {counted(facts['whole_neurons'], 'neuron')} that it has"
    stage = "when fully grown" if facts["grown"] else f"at age {facts['age']}"
    if facts["measure"] == "rate":
        check = f"fires in {facts['circuit']:.0%} of turns, and the whole brain in {facts['whole']:.0%}"
    else:
        check = f"has a drive of {facts['circuit']:.2f}, and the whole brain {facts['whole']:.2f}"
    whose = f" This is of the {facts['shared_by']:.0%} that grow such an output." * (facts["shared_by"] < 0.75)
    whose += " It uses none of its senses." * all(role != "input" for _, role in circuit.nodes(data="role"))
    return f"The smallest circuit found for {facts['action']}: {size} {stage}. On fresh inputs it {check}.{whose}"


def of_innovation(row: Any) -> str:
    rise = f"`{row['rule']}` had appeared by step {row['first_step']:,}, "
    rise += f"and had a majority at step {row['majority_step']:,}"
    old = "none" if pd.isna(row["replaced"]) else row["replaced"]
    rise += ". No rule had its place before." if old == "none" else f", in place of `{old}`."
    if pd.isna(row["advantage"]):
        return f"{rise} It was not tested."
    rivals = "without it" if old == "none" else "with the old rule put back"
    result = f"Against themselves {rivals}, its carriers took {share_with_interval(row['advantage'], row)}"
    if not row["adaptive"]:
        doubt = "which is not beyond chance, allowing for the number of tests"
        return f"{rise} {result}, {'so they did worse' if row['high'] < 0.5 else doubt}."
    brain = (
        "The brain is the same" if row["brain"] == "is the same" else f"On average a carrier {_reordered(row['brain'])}"
    )
    return f"{rise} {result}. {brain}. It {row['behaviour']}."


def _reordered(brain: str) -> str:
    """`at age 2 has x` as `of age 2 has x`."""
    return brain.replace("at age", "of age", 1)


def of_innovations(table: pd.DataFrame) -> str:
    if table.empty:
        return "No new rule rose to a majority."
    tested, adaptive, rules = int(table["advantage"].count()), int(table["adaptive"].sum()), table["rule"].nunique()
    brief, noun = int((table["snapshots"] == 1).sum()), "rises" if rules < len(table) else "rules"
    rose = f"{counted(rules, 'rule')} rose to a majority" + f", {len(table):,} times in all" * (rules < len(table))
    rose += f"; {brief:,} of the {noun} lasted for one snapshot." if 3 * brief > len(table) > 3 else "."
    if not tested:
        return rose
    some = f"The {tested:,} {noun} that lasted longest or define a leading species were"
    which = "It was" if len(table) == 1 else f"All the {noun} were" if tested == len(table) else some
    distinct = table["rule"][table["adaptive"]].nunique()
    result = f"{adaptive:,}{f' (of {distinct:,} rules)' * (distinct < adaptive)} proved adaptive"
    return f"{rose} {which} tested against what went before, and {result}, allowing for the number of tests."


def _verdict(facts: dict[str, Any]) -> str:
    tally = (
        f"the later side won {facts['later_wins']} of {counted(facts['matches'], 'match', 'matches')} beyond chance, "
        f"and the earlier side {facts['earlier_wins']}"
    )
    circles = f"{counted(facts['cycles'], 'set')} of three beat each other in a circle"
    return tally + {
        PROGRESS: f". That is progress{f', although {circles}' if facts['cycles'] else ''}.",
        DECLINE: ". That is decline.",
        CYCLES: f". There is no sure trend, and {circles}: that looks like cycles.",
        DRIFT: ". That is no sure trend and no circle of wins, as drift would give.",
    }.get(facts["verdict"], ". That is too few to tell progress from cycles or drift.")


def of_tournament(graph: nx.DiGraph) -> str:
    if len(graph) < 2:
        return ""
    if not graph.graph["matches"]:
        return f"The {len(graph)} leading species lived at one time, so their tournament says nothing of progress."
    late = {key.removeprefix("late_"): value for key, value in graph.graph.items() if key.startswith("late_")}
    whole = f"In a tournament of {len(graph)} leading species, {_verdict(graph.graph)}"
    return whole + f" Among the later half alone, {_verdict(late)}" * (late["verdict"] != UNDECIDED)


def of_match(graph: nx.DiGraph, species: int, earlier: int) -> str:
    names = {one: graph.nodes[one]["name"] for one in (species, earlier)}
    winner, loser = (species, earlier) if graph.has_edge(species, earlier) else (earlier, species)
    match = graph.edges[winner, loser]
    result = f"{names[winner]} took {share_with_interval(match['share'], match)} from {names[loser]}"
    return f"In the tournament, {result}{'' if match['decided'] else ', which could be chance'}."

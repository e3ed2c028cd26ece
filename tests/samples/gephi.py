"""What Gephi makes of a file: our model of the rules in its ImporterGraphML, ImporterGEXF and ImportContainerImpl."""

from xml.etree import ElementTree


def imported(path):
    """Each node's label by id, and each edge's weight by source, target and type."""
    root, graphml = ElementTree.parse(path), path.suffix == ".graphml"
    names = {key.get("id"): key.get("attr.name") for key in root.iterfind("{*}key")}
    assert not names.keys() & {"d3", "d7"}, "older versions take these keys for labels"

    def marks(element):
        return {names[data.get("key")]: data.text for data in element} if graphml else element.attrib

    labels = {node.get("id"): marks(node).get("label") or node.get("id") for node in root.iterfind(".//{*}node")}
    weights, seen = {}, set()
    for edge in root.iterfind(".//{*}edge"):
        if edge.get("id") not in seen:
            seen.add(edge.get("id") or object())
            merged = edge.get("source"), edge.get("target"), edge.get("label" if graphml else "kind")
            weights[merged] = weights.get(merged, 0) + float(marks(edge).get("weight", 1))
    return labels, weights

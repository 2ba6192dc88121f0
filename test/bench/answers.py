"""What commands that build nothing leave in the target folder, in a form that can be compared."""

import json
from pathlib import Path
from typing import Any


def entries(artifact: Path, *sections: str) -> dict[str, Any]:
    content = json.loads(artifact.read_text())
    return {key: entry for section in sections for key, entry in content[section].items()}


def parents(target: Path) -> dict[str, str]:
    found = entries(target / "manifest.json", "parent_map")
    return {node: str(sorted(nodes)) for node, nodes in found.items()}


def compiled_models(target: Path) -> dict[str, str]:
    """Tests are left out, since each engine has its own SQL for the stock ones."""
    return {
        node["unique_id"]: " ".join(node["compiled_code"].split())
        for node in entries(target / "manifest.json", "nodes").values()
        if node["resource_type"] == "model"
    }


def freshness(target: Path) -> dict[str, str]:
    results = json.loads((target / "sources.json").read_text())["results"]
    return {row["unique_id"]: f"{row['status']} {row['max_loaded_at']}" for row in results}


def catalog(target: Path) -> dict[str, str]:
    return {
        node: str([(name, column["type"]) for name, column in table["columns"].items()])
        for node, table in entries(target / "catalog.json", "nodes", "sources").items()
    }

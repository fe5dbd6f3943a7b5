"""The ids of the plugin's items."""

ROOT_ID = "twinstep"


def is_node_id(argument: str) -> bool:
    return argument.startswith(f"{ROOT_ID}::")

"""A service whose writing tool has a cleanup."""


def notes_config(url, find=""):
    """`note` writes, `unnote` undoes that, and `list` reads."""
    return f"""
    [services.s]
    kind = "http"
    url = "{url}"
    [tools]
    unnote = {{ service = "s", call = "DELETE /notes/{{id}}" }}
    list = {{ service = "s", call = "GET /notes" }}
    [tools.note]
    service = "s"
    call = "POST /notes"
    probes = [{{ text = "first {{run_id}}" }}, {{ text = "second {{run_id}}" }}]
    [tools.note.cleanup]
    tool = "unnote"
    args = {{ id = "$.id" }}
    {find}
    """

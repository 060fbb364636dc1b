"""The only classes that a model file may name, and the module of each."""

PARTS = {
    "Forest": "methods.forest",
}

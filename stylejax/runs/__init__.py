"""A trained model, and the folders that hold one."""

"""The papers' equations as stateless functions of arrays. They know no model."""

"""The browser edition: the course in JupyterLite, beside its reading pages."""

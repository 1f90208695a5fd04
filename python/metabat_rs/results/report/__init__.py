"""`report.html`: a static page, and one JSON payload that its script draws."""

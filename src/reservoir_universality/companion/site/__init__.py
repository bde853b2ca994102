"""Turn executed pages into the web site, the downloadable notebooks and the PDF."""

"""Files of running text: pages, prose and subtitles."""

"""From features and depths to bins and their tables. Nothing here touches a file."""

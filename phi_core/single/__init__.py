"""`phi fit`: one galaxy, from the files that people have to a table, chains, images and figures."""

report:
  pictures: 1
cutouts:
  max_size: 65

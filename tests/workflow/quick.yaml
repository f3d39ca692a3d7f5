report:
  pictures: 1

-- The selection of Kelly & McKay (2004): z < 0.07 and M_r < -19, here over the whole survey, not DR1.
-- The luminosity distance is 4283 z (1 + 0.775 z) Mpc, for H0 = 70 and Omega_m = 0.3.
-- Their limit on the seeing is applied by the shapelet stage.
SELECT p.objID, p.ra, p.dec, p.run, p.camcol, p.field, s.z AS redshift,
  p.petroMag_r, p.extinction_r, p.petroR50_r, p.petroR90_r, p.modelMag_u - p.modelMag_r AS u_r,
  s.velDisp, v.p_el_debiased, v.p_cs_debiased, v.p_edge,
  CASE WHEN v.p_edge > 0.5 THEN 'edge-on' WHEN v.elliptical = 1 THEN 'elliptical'
    WHEN v.spiral = 1 THEN 'spiral' END AS zoo_type
FROM SpecObj AS s
  JOIN Galaxy AS p ON p.objID = s.bestObjID
  LEFT JOIN zooSpec AS v ON v.specobjid = s.specObjID
WHERE s.class = 'GALAXY' AND s.zWarning = 0 AND s.z > 0.005 AND s.z < 0.07
  AND p.petroMag_r - p.extinction_r BETWEEN 10 AND 17.77
  AND p.petroMag_r - p.extinction_r - 5 * LOG10(4283 * ABS(s.z) * (1 + 0.775 * ABS(s.z)) + 0.001) < 6
ORDER BY p.objID

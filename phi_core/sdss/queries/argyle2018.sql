-- The selection of Argyle et al. (2018): massive, face-on galaxies at z = 0.04 to 0.06.
-- The paper took them from Gadotti (2009) and removed bars by eye, so its exact list is not recovered.
SELECT p.objID, p.ra, p.dec, p.run, p.camcol, p.field, s.z AS redshift,
  p.petroMag_i, p.extinction_i, p.petroR50_i, p.petroR90_i,
  p.petroR90_i / NULLIF(p.petroR50_i, 0) AS concentration, m.lgm_tot_p50 AS log_mass,
  CASE WHEN p.petroR90_i > 3 * p.petroR50_i THEN 'C > 3'
    WHEN p.petroR90_i < 2.5 * p.petroR50_i THEN 'C < 2.5' ELSE 'C 2.5 to 3' END AS concentration_class
FROM SpecObj AS s
  JOIN Galaxy AS p ON p.objID = s.bestObjID
  JOIN galSpecExtra AS m ON m.specObjID = s.specObjID
WHERE s.class = 'GALAXY' AND s.zWarning = 0 AND s.z BETWEEN 0.04 AND 0.06
  AND m.lgm_tot_p50 > 10 AND p.petroR50_i > 0
  AND (CASE WHEN p.fracDeV_i > 0.5 THEN p.deVAB_i ELSE p.expAB_i END) >= 0.9
ORDER BY p.objID

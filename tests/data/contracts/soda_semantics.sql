CREATE SCHEMA shop;
CREATE TABLE shop.regions AS SELECT g AS id, 'r' || g AS code FROM generate_series(1, 5) g;
CREATE TABLE shop.banned AS SELECT 7 AS id;
CREATE TABLE shop.people AS
SELECT g AS id,
       CASE WHEN g <= 6 THEN 1 ELSE g END AS card,
       1 + g % 6 AS region,
       CASE WHEN g % 2 = 0 THEN 'DE' ELSE 'FR' END::varchar(2) AS country,
       CASE WHEN g <= 4 THEN NULL WHEN g <= 10 THEN 'n/a' WHEN g <= 12 THEN 'no-at' ELSE 'p' || g || '@example.com' END AS email,
       CASE WHEN g <= 5 THEN -1 WHEN g <= 8 THEN NULL ELSE g END AS age,
       CASE WHEN g <= 3 THEN 'x' ELSE g || '.5' END AS price,
       CASE WHEN g <= 2 THEN '2024-13-01' ELSE '2024-01-15' END AS day,
       g AS "Odd Name",
       timestamp '2024-01-01' + g * interval '1 hour' AS seen_at
FROM generate_series(1, 200) g;

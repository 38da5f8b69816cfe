-- A small shop for the files beside this one: psql "$DOWNRIVER_SOURCE_URL" -f setup.sql
CREATE SCHEMA shop;
CREATE TABLE shop.customers AS SELECT generate_series(1, 50) AS id;
CREATE TABLE shop.orders AS
SELECT g::bigint AS id,
       1 + g % 50 AS customer_id,
       (5 + g % 90)::numeric(10, 2) AS amount,
       (ARRAY['new', 'paid', 'shipped'])[1 + g % 3] AS status,
       now() - g * interval '1 minute' AS created_at
FROM generate_series(1, 1000) g;
CREATE TABLE shop.orders_copy AS TABLE shop.orders;

-- Fills, indexes, joins and updates a database in memory, of @count orders.
CREATE TABLE orders(id INTEGER PRIMARY KEY, customer TEXT, amount INTEGER, note TEXT);
INSERT INTO orders
  SELECT value, printf('customer-%d', value * 7919 % (@count / 8 + 1)), value * 31 % 1000,
         printf('%.*c', 10 + value * 13 % 120, 'x')
  FROM generate_series(1, @count);
CREATE INDEX by_customer ON orders(customer);
CREATE TABLE totals AS
  SELECT customer, sum(amount) AS total, group_concat(id) AS ids FROM orders GROUP BY customer;
SELECT count(*), sum(length(upper(note) || replace(ids, ',', ', ')))
  FROM totals JOIN orders USING (customer) WHERE amount * 8 > total;
UPDATE orders SET note = json_object('note', note, 'amount', amount) WHERE id % 3 = 0;
SELECT sum(json_extract(note, '$.amount')) FROM orders WHERE id % 3 = 0;
DELETE FROM orders WHERE amount < 500;
SELECT count(DISTINCT customer || note) FROM orders;

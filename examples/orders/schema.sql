CREATE TABLE IF NOT EXISTS orders (
	id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	customer    text NOT NULL,
	currency    text NOT NULL,
	note        text NOT NULL,
	items       jsonb NOT NULL,
	total_cents bigint NOT NULL,
	created     timestamptz NOT NULL DEFAULT now()
);

CREATE INDEX IF NOT EXISTS orders_by_customer ON orders (customer, id);

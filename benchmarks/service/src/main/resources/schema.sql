create table if not exists item (id int primary key, name text, price float8);
insert into item select n, 'item ' || n, n / 4.0 from generate_series(1, 10000) n on conflict do nothing;

%% The BEAM's side of the mixed and lateness suites: "serve", or "spinners COUNT".
%%! +IOs false
%% That flag leaves sockets to the poll thread, which gave the shortest tails of those tried.
-module(contender).
-mode(compile).
-export([main/1]).

%% Speaks the protocol of ../go/mixed.go, prints its port, and ends with its input.
main(["serve"]) ->
    Options = [binary, {ip, {127, 0, 0, 1}}, {active, false}, {nodelay, true}, {backlog, 4096}],
    {ok, Listener} = gen_tcp:listen(0, Options),
    {ok, Port} = inet:port(Listener),
    io:format("~b~n", [Port]),
    spawn(fun() -> accept(Listener) end),
    io:get_line("");
%% Prints the p99, in microseconds, of the lateness of 2,000 sleeps of 1 ms.
main(["spinners", Count]) ->
    [spawn(fun spin/0) || _ <- lists:seq(1, list_to_integer(Count))],
    sleeps(2000, erlang:monotonic_time(second) + 2),
    Late = lists:sort(sleeps(2000, erlang:monotonic_time(second) + 5)),
    io:format("~b~n", [lists:nth((length(Late) - 1) * 99 div 100 + 1, Late)]).

accept(Listener) ->
    {ok, Socket} = gen_tcp:accept(Listener),
    spawn(fun() -> accept(Listener) end),
    inet:setopts(Socket, [{active, true}]),
    answer(Socket).

%% Eight bytes that are sent at once over loopback arrive at once.
answer(Socket) ->
    receive
        {tcp, Socket, <<_Kind:32, Turns:32>>} ->
            gen_tcp:send(Socket, <<(scramble(Turns, 1))>>),
            answer(Socket);
        {tcp_closed, Socket} ->
            ok
    end.

%% The mask keeps the value a small integer.
scramble(0, Value) -> Value;
scramble(Turns, Value) -> scramble(Turns - 1, ((Value * 31 + Turns) bxor (Value bsr 7)) band 16#ffffff).

spin() -> spin().

sleeps(Left, Deadline) ->
    Start = erlang:monotonic_time(microsecond),
    case Left > 0 andalso Start < Deadline * 1000000 of
        true ->
            timer:sleep(1),
            [erlang:monotonic_time(microsecond) - Start - 1000 | sleeps(Left - 1, Deadline)];
        false ->
            []
    end.

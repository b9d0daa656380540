%% The actor workloads on plain Erlang processes. Prints the cost of one
%% operation; a wrong checksum is a failed match.
-module(actors).
-export([main/1]).

-define(DEADLINE_MS, 30000).

main([Workload]) ->
    process_flag(trap_exit, false),
    io:format("~f~n", [run(Workload)]),
    halt().

run("pingpong") ->
    Trips = 200000,
    Mirror = spawn_link(fun mirror/0),
    time(Trips, sum_to(Trips), fun() -> ping(Mirror, Trips, 0) end);
run("stream") ->
    produce(1, 1000);
run("fanin") ->
    produce(100, 100);
run("ring") ->
    Main = self(),
    Hops = 30001,
    Nodes = [spawn_link(fun() -> ring_node(I, Main) end) || I <- lists:seq(0, 999)],
    [Node ! Next || {Node, Next} <- lists:zip(Nodes, tl(Nodes) ++ [hd(Nodes)])],
    Starts = lists:seq(0, 999, 10),
    time(100 * Hops, lists:sum([(I + Hops) rem 1000 || I <- Starts]), fun() ->
        [lists:nth(I + 1, Nodes) ! Hops || I <- Starts],
        gather(100, 0)
    end);
run("ask") ->
    Asks = 200000,
    Mirror = spawn_link(fun mirror/0),
    time(Asks, sum_to(Asks), fun() -> ask(Mirror, Asks, 0) end);
run("skynet") ->
    Main = self(),
    time(1111111, sum_to(1000000), fun() ->
        spawn(fun() -> branch(Main, 1, 1000000) end),
        gather(1, 0)
    end);
run("idle") ->
    Actors = 1000000,
    Before = resident_bytes(),
    Sum = sum_to(Actors),
    Sum = start_sleepers(Actors, 0),
    (resident_bytes() - Before) / Actors.

time(Operations, Checksum, Work) ->
    {Microseconds, Checksum} = timer:tc(Work),
    Microseconds * 1000 / Operations.

sum_to(N) -> N * (N + 1) div 2.

gather(0, Sum) -> Sum;
gather(Reports, Sum) -> receive Part -> gather(Reports - 1, Sum + Part) end.

mirror() ->
    receive
        {From, Value} -> From ! Value;
        {From, Tag, Value} -> From ! {Tag, Value}
    end,
    mirror().

ping(_, 0, Sum) -> Sum;
ping(Mirror, Left, Sum) ->
    Mirror ! {self(), Left},
    receive Value -> ping(Mirror, Left - 1, Sum + Value) end.

%% As gen_server:call does: an ask also ends if its target dies.
ask(_, 0, Sum) -> Sum;
ask(Mirror, Left, Sum) ->
    Tag = monitor(process, Mirror),
    Mirror ! {self(), Tag, Left},
    receive
        {Tag, Value} ->
            demonitor(Tag, [flush]),
            ask(Mirror, Left - 1, Sum + Value);
        {'DOWN', Tag, _, _, Reason} -> exit(Reason)
    after ?DEADLINE_MS -> exit(timeout)
    end.

produce(Producers, Window) ->
    Main = self(),
    Messages = 3000000,
    Each = Messages div Producers,
    Counter = spawn_link(fun() -> counter(0) end),
    time(Messages, Producers * sum_to(Each), fun() ->
        [spawn_link(fun() -> Main ! producer(Counter, Window, Each) end)
         || _ <- lists:seq(1, Producers)],
        0 = gather(Producers, 0),
        flush(Counter)
    end).

producer(_, _, 0) -> 0;
producer(Counter, Window, Left) ->
    Counter ! Left,
    (Left - 1) rem Window =:= 0 andalso flush(Counter),
    producer(Counter, Window, Left - 1).

flush(Counter) ->
    Counter ! {flush, self()},
    receive Sum -> Sum end.

counter(Sum) ->
    receive
        {flush, From} -> From ! Sum, counter(Sum);
        Value -> counter(Sum + Value)
    end.

%% A token is the number of hops that it has left. It ends by naming its node.
ring_node(Index, Main) ->
    receive Next when is_pid(Next) -> ring_node(Index, Main, Next) end.

ring_node(Index, Main, Next) ->
    receive
        0 -> Main ! Index;
        Left -> Next ! Left - 1
    end,
    ring_node(Index, Main, Next).

branch(Parent, First, 1) -> Parent ! First;
branch(Parent, First, Leaves) ->
    Self = self(),
    Share = Leaves div 10,
    [spawn(fun() -> branch(Self, First + I * Share, Share) end) || I <- lists:seq(0, 9)],
    Parent ! gather(10, 0).

%% Each answers once, which shows that it has started.
start_sleepers(0, Sum) -> Sum;
start_sleepers(Left, Sum) ->
    start_sleepers(Left - 1, Sum + flush(spawn(fun() -> counter(Left) end))).

resident_bytes() ->
    {ok, File} = file:open("/proc/self/status", [read, raw]),
    {ok, Status} = file:read(File, 65536),
    {Kibibytes, _} = string:to_integer(string:trim(string:prefix(
        string:find(Status, "VmRSS:"), "VmRSS:"))),
    Kibibytes * 1024.

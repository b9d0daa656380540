%% Asks between two nodes over Erlang distribution: 10,000 processes each keep
%% one in flight, with a deadline. Prints nanoseconds per ask.
-module(remote).
-export([main/1, mirror/0]).

-define(IN_FLIGHT, 10000).
-define(ASKS_EACH, 30).
-define(DEADLINE_MS, 30000).

main([Node]) ->
    process_flag(trap_exit, false),
    Main = self(),
    Server = list_to_atom(Node),
    true = net_kernel:connect_node(Server),
    Mirror = spawn_opt(Server, ?MODULE, mirror, [], [link, {message_queue_data, off_heap}]),
    Askers = lists:seq(1, ?IN_FLIGHT),
    Checksum = ?IN_FLIGHT * ?ASKS_EACH * (?ASKS_EACH + 1) div 2,
    {Microseconds, Checksum} = timer:tc(fun() ->
        [spawn_link(fun() -> Main ! ask(Mirror, ?ASKS_EACH, 0) end) || _ <- Askers],
        lists:sum([receive Sum -> Sum end || _ <- Askers])
    end),
    io:format("~f~n", [Microseconds * 1000 / (?IN_FLIGHT * ?ASKS_EACH)]),
    halt().

mirror() ->
    receive {From, Value} -> From ! Value end,
    mirror().

%% No monitor, which would triple the traffic: the link reports a lost server.
ask(_, 0, Sum) -> Sum;
ask(Mirror, Left, Sum) ->
    Mirror ! {self(), Left},
    receive Value -> ask(Mirror, Left - 1, Sum + Value)
    after ?DEADLINE_MS -> exit(timeout)
    end.

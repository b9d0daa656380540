// The page that the chat server shows at "/". The room is what follows "#".

#ifndef PINWHEEL_EXAMPLES_CHAT_PAGE_H_
#define PINWHEEL_EXAMPLES_CHAT_PAGE_H_

namespace examples {

inline constexpr char kChatPage[] = R"html(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<link rel="icon" href="data:,">
<title>Pinwheel chat</title>
<style>
  :root { color-scheme: light dark; font: 16px/1.4 system-ui, sans-serif; }
  body { display: flex; flex-direction: column; box-sizing: border-box;
         height: 100dvh; max-width: 40em; margin: auto; padding: 1em; }
  h1 { margin: 0; font-size: 1.3em; overflow-wrap: anywhere; }
  #status { margin: 0 0 1em; color: GrayText; }
  #messages { flex: 1; margin: 0; padding: 0; overflow-y: auto; }
  li { padding: .3em 0; border-top: 1px solid #8884; list-style: none;
       white-space: pre-wrap; overflow-wrap: anywhere; }
  form { display: flex; gap: .5em; margin-top: 1em; }
  input, button { padding: .4em .7em; font: inherit; }
  input { flex: 1; min-width: 0; }
</style>
<h1 id="room"></h1>
<p id="status" role="status">connecting</p>
<ul id="messages" aria-live="polite"></ul>
<form id="form">
  <input id="text" aria-label="Message" autocomplete="off" required autofocus>
  <button id="send" disabled>Send</button>
</form>
<script>
  const $ = id => document.getElementById(id);
  let room = location.hash.slice(1) || "lobby";
  try { room = decodeURIComponent(room); } catch { /* A stray "%" stays. */ }
  let socket;

  function connect() {
    const server = location.origin.replace("http", "ws");
    socket = new WebSocket(server + "/rooms/" + encodeURIComponent(room));
    socket.onopen = () => {
      $("status").textContent = "connected";
      $("send").disabled = false;
    };
    socket.onclose = () => {
      $("status").textContent = "disconnected; trying again";
      $("send").disabled = true;
      setTimeout(connect, 2000);
    };
    socket.onmessage = event => {
      const item = document.createElement("li");
      item.textContent = event.data;
      $("messages").append(item);
      if ($("messages").children.length > 1000) $("messages").firstChild.remove();
      item.scrollIntoView();
    };
  }

  $("room").textContent = "#" + room;
  $("form").onsubmit = event => {
    event.preventDefault();
    socket.send($("text").value);
    $("text").value = "";
  };
  onhashchange = () => location.reload();
  connect();
</script>
)html";

}  // namespace examples

#endif  // PINWHEEL_EXAMPLES_CHAT_PAGE_H_

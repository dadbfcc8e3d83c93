// The API key: kept for this tab, or on request for this browser.

const ITEM = "attn-pinn-key";
const dialog = document.getElementById("key-dialog");
const { key: input, remember } = dialog.querySelector("form").elements;

export const storedKey = () => sessionStorage.getItem(ITEM) ?? localStorage.getItem(ITEM);

export function askForKey() {
  dialog.returnValue = "";
  if (!dialog.open) dialog.showModal();
}

export function onNewKey(listener) {
  document.getElementById("key-button").onclick = askForKey;
  dialog.onclose = () => {
    if (dialog.returnValue !== "use") return;
    for (const storage of [sessionStorage, localStorage]) storage.removeItem(ITEM);
    if (input.value.trim())
      (remember.checked ? localStorage : sessionStorage).setItem(ITEM, input.value.trim());
    input.value = "";
    listener();
  };
}

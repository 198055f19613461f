// These pages stand in an LMS's frame.
document.querySelector("form[data-send]")?.submit();
document.querySelector("[data-close]")?.addEventListener("click", () => {
  (window.opener || window.parent).postMessage({ subject: "org.imsglobal.lti.close" }, "*");
});

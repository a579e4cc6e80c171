// The slider and the magnifier of each worst moment.

for (const moment of document.querySelectorAll('.moment')) {
  const [pictures, slider, button] = ['.pictures', 'input', '.magnify'].map(name => moment.querySelector(name));
  slider?.addEventListener('input', () => pictures.style.setProperty('--border', `${slider.value}%`));
  button?.addEventListener('click', () => { button.ariaPressed = pictures.classList.toggle('magnified'); });
  moment.querySelector('.damage')?.addEventListener('click', event => {
    if (!pictures.classList.contains('magnified')) {
      const box = event.currentTarget.getBoundingClientRect();
      pictures.style.setProperty('--spot', `${100 * (event.clientX - box.left) / box.width}% ${100 * (event.clientY - box.top) / box.height}%`);
    }
    button.click();
  });
}
